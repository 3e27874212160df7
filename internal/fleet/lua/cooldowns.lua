-- A node's regular visit: it leaves its changes to the cooldowns, and learns of others'.
-- ARGV: now, the revision it has, the revision its changes make, the most cooldowns kept; then pairs of key and end.
-- Returns the revision, then the cooldowns as such pairs, if it is new to the node.
local COOLDOWNS, REVISION = PREFIX .. 'cooldowns', PREFIX .. 'cooldowns:revision'
if #ARGV > 4 then
  redis.call('SET', REVISION, ARGV[3], 'EX', KEEP)
  for i = 5, #ARGV, 2 do redis.call('ZADD', COOLDOWNS, ARGV[i + 1], ARGV[i]) end
  redis.call('ZREMRANGEBYSCORE', COOLDOWNS, '-inf', ARGV[1])
  redis.call('ZREMRANGEBYRANK', COOLDOWNS, 0, -tonumber(ARGV[4]) - 1)
  redis.call('EXPIRE', COOLDOWNS, KEEP)
end
local revision, cooldowns = redis.call('GET', REVISION) or '', {}
if revision ~= ARGV[2] then cooldowns = redis.call('ZRANGEBYSCORE', COOLDOWNS, ARGV[1], '+inf', 'WITHSCORES') end
table.insert(cooldowns, 1, revision)
return cooldowns
