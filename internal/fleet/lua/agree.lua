-- Stores ARGV[1] unless there is a value, and returns the one that stands.
redis.call('SET', KEYS[2], ARGV[1], 'NX')
return redis.call('GET', KEYS[2])
