-- Sets KEYS[2] if it differs, and returns what it was. ARGV: the value, its life in milliseconds.
local previous = redis.call('GET', KEYS[2]) or ''
if previous ~= ARGV[1] then redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[2]) end
return previous
