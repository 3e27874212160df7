-- KEYS[2]: the issued keys. KEYS[3]: their revision. ARGV: a new revision, then the keys to add.
for i = 2, #ARGV do redis.call('SADD', KEYS[2], ARGV[i]) end
return redis.call('SET', KEYS[3], ARGV[1])
