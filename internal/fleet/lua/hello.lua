-- Marks the keys with their version, which also shows that the server takes writes.
return redis.call('SET', KEYS[1], VERSION, 'EX', KEEP)
