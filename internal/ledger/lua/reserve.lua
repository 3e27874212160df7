-- Opens a hold if its allowance is under both caps, and returns the balance it found.
-- ARGV: hold, end of lease, daily cap, monthly cap. A negative cap is none.
local h, daily, monthly = parse(ARGV[1]), tonumber(ARGV[3]), tonumber(ARGV[4])
local day, month, reserved = balance(h.day, h.allowance)
local room = (daily < 0 or day + reserved < daily) and (monthly < 0 or month + reserved < monthly)
if room and redis.call('ZADD', HOLDS, ARGV[2], ARGV[1]) == 1 then
  set_aside(h, 1)
  keep_holds()
end
return {day, month, reserved}
