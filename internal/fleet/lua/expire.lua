-- Charges those of the given holds whose lease has still run out, and returns how many.
-- ARGV: now, the time before which lapsed holds are forgotten, holds.
local count = 0
for i = 3, #ARGV do
  local h = parse(ARGV[i])
  local lease = tonumber(redis.call('ZSCORE', h.set, ARGV[i]))
  if lease and lease <= tonumber(ARGV[1]) then
    redis.call('ZADD', LAPSED, ARGV[1], ARGV[i])
    redis.call('ZREM', h.set, ARGV[i])
    set_aside(h, -1)
    charge_input(h, 1)
    count = count + 1
  end
end
redis.call('ZREMRANGEBYSCORE', LAPSED, '-inf', ARGV[2])
redis.call('EXPIRE', LAPSED, KEEP)
return count
