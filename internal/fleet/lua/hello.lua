-- Marks the keys with their version, which also shows that the server takes writes.
-- Returns their epoch. ARGV: the one to use if there is none.
redis.call('SET', KEYS[1], VERSION, 'EX', KEEP)
local epoch = redis.call('GET', EPOCH) or ARGV[1]
redis.call('SET', EPOCH, epoch, 'EX', KEEP)
return epoch
