-- Applies a batch, once. A writer sends its batches one at a time, so its last serial says which were applied.
-- ARGV: epoch, writer, serial, end of lease, number leased, number closed; those holds; then lines of 11 values.
if emptied(table.remove(ARGV, 1)) then return redis.error_reply(EMPTIED) end
local writer = PREFIX .. 'writer:' .. ARGV[1]
if tonumber(ARGV[2]) <= (tonumber(redis.call('GET', writer)) or 0) then return 0 end
redis.call('SET', writer, ARGV[2], 'EX', KEEP) -- a full server refuses a script's first write, and no later one

local function revive(hold)
  if redis.call('ZREM', LAPSED, hold) == 1 then charge_input(parse(hold), -1) end
end

local first_closed = 6 + tonumber(ARGV[4])
local first_line = first_closed + tonumber(ARGV[5])
for i = 6, first_closed - 1 do
  local h = parse(ARGV[i])
  if redis.call('ZADD', h.set, ARGV[3], ARGV[i]) == 1 then
    set_aside(h, 1)
    revive(ARGV[i])
  end
end
if first_closed > 6 then keep_holds() end

for i = first_closed, first_line - 1 do
  local h = parse(ARGV[i])
  if redis.call('ZREM', h.set, ARGV[i]) == 1 then set_aside(h, -1) else revive(ARGV[i]) end
end

for i = first_line, #ARGV, 11 do
  local tally = {}
  for n = 1, 7 do tally[n] = tonumber(ARGV[i + 3 + n]) end
  charge(ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3], tally)
end
return 1
