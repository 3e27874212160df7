-- Opens all the holds if every cap has room, and returns the balances that it found, three figures to a cap.
-- ARGV: epoch, day, end of lease, number of caps; for each its id, daily limit and monthly limit; then the holds.
-- A negative limit is none.
if emptied(table.remove(ARGV, 1)) then return redis.error_reply(EMPTIED) end
local first_hold, found, room = 4 + 3 * tonumber(ARGV[3]), {}, true
for i = 4, first_hold - 1, 3 do
  local daily, monthly = tonumber(ARGV[i + 1]), tonumber(ARGV[i + 2])
  local day, month, reserved = balance(ARGV[1], ARGV[i])
  room = room and (daily < 0 or day + reserved < daily) and (monthly < 0 or month + reserved < monthly)
  found[i - 3], found[i - 2], found[i - 1] = day, month, reserved
end
if not room or #ARGV < first_hold then return found end
for i = first_hold, #ARGV do
  local h = parse(ARGV[i])
  if redis.call('ZADD', h.set, ARGV[2], ARGV[i]) == 1 then set_aside(h, 1) end
end
keep_holds()
return found
