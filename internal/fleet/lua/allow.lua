-- Takes a request from a token bucket. Returns 0, or the milliseconds until there is one.
-- KEYS[2]: the bucket. ARGV: now in milliseconds, requests a minute.
local ONE = 60000 -- a request, in units of which `rate` arrive each millisecond
local now, rate = tonumber(ARGV[1]), tonumber(ARGV[2])
local bucket = redis.call('HMGET', KEYS[2], 'level', 'at')
local level, at = tonumber(bucket[1]) or rate * ONE, tonumber(bucket[2]) or now
now = math.max(now, at) -- nodes' clocks differ a little
level = math.min(rate * ONE, level + (now - at) * rate)
if level < ONE then return math.ceil((ONE - level) / rate) end
redis.call('HSET', KEYS[2], 'level', level - ONE, 'at', now)
redis.call('PEXPIRE', KEYS[2], 60000) -- by when it is full again
return 0
