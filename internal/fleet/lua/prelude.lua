-- Begins every script. Keys are built by name here, and the caller declares each in KEYS.
-- They share one hash tag, so a cluster keeps them on one shard and every script is atomic.
local VERSION, PREFIX, SEP = 1, '{proxyd}:v1:', '\31'
local KEEP = 400 * 24 * 60 * 60 -- seconds
local HOLDS, LAPSED, RESERVED = PREFIX .. 'holds', PREFIX .. 'lapsed', PREFIX .. 'reserved'
local CAP_HOLDS, EPOCH = PREFIX .. 'cap_holds', PREFIX .. 'epoch'
local MODEL = 'model\30' -- begins the id of a line that is a model's, and no cap's

local stored = tonumber(redis.call('GET', KEYS[1]))
if stored and stored > VERSION then
  return redis.error_reply('NEWER the keys have version ' .. stored .. ': upgrade proxyd')
end

-- A node must not count on, or add to, a store that was emptied since it said hello.
local EMPTIED = 'EMPTIED the store has lost its keys'
local function emptied(epoch) return redis.call('GET', EPOCH) ~= epoch end

-- Some servers would pass a large round number on as 1e+8.
local function increase(key, field, by) return redis.call('HINCRBY', key, field, string.format('%d', by)) end

-- Only an agent's cap has rows. The id of any other begins with its kind and this mark.
local function of_agent(cap) return not string.find(cap, '\30', 1, true) end

-- A hold is: id, worst, input, input tokens, day, cap, agent, seat.
local function parse(hold)
  local worst, input, tokens, day, cap, agent, seat =
    string.match(hold, '^[^\31]*\31(%d+)\31(%d+)\31(%d+)\31([^\31]*)\31([^\31]*)\31([^\31]*)\31(.*)$')
  return {worst = tonumber(worst), input = tonumber(input), tokens = tonumber(tokens),
    day = day, cap = cap, agent = agent, seat = seat, set = of_agent(cap) and HOLDS or CAP_HOLDS}
end

local function spent_key(day) return PREFIX .. 'spent:' .. string.sub(day, 1, 7) end

-- Returns what was spent under a cap in the day and its month, and is reserved.
local function balance(day, cap)
  local spent = redis.call('HMGET', spent_key(day), day .. SEP .. cap, string.sub(day, 1, 7) .. SEP .. cap)
  return tonumber(spent[1]) or 0, tonumber(spent[2]) or 0, tonumber(redis.call('HGET', RESERVED, cap)) or 0
end

-- A tally is: input, cache read, cache write, output, cost, requests, estimated.
local function add_to_row(rows, field, tally)
  local old = redis.call('HGET', rows, field)
  if old then
    for i, n in ipairs(cjson.decode(old)) do tally[i] = tally[i] + n end
  end
  redis.call('HSET', rows, field, string.format('[%d,%d,%d,%d,%d,%d,%d]', unpack(tally)))
  if not old then
    redis.call('EXPIRE', rows, KEEP)
    redis.call('SET', KEYS[1], VERSION, 'EX', KEEP)
    redis.call('EXPIRE', EPOCH, KEEP)
  end
end

local function charge(day, cap, agent, seat, tally)
  local cost = tally[5]
  if string.sub(cap, 1, #MODEL) == MODEL then
    return add_to_row(PREFIX .. 'models:' .. day, cap .. SEP .. agent .. SEP .. seat, tally)
  end
  if of_agent(cap) then add_to_row(PREFIX .. 'rows:' .. day, cap .. SEP .. agent .. SEP .. seat, tally) end
  if cost ~= 0 then
    local spent = spent_key(day)
    increase(spent, string.sub(day, 1, 7) .. SEP .. cap, cost)
    if increase(spent, day .. SEP .. cap, cost) == cost then redis.call('EXPIRE', spent, KEEP) end
  end
end

-- Charges (sign 1) or refunds (-1) the input of a lapsed hold.
local function charge_input(h, sign)
  charge(h.day, h.cap, h.agent, h.seat, {sign * h.tokens, 0, 0, 0, sign * h.input, sign, sign})
end

-- Adds (sign 1) or removes (-1) a hold's amount, by cap, and by agent for reports.
local function set_aside(h, sign)
  if h.worst == 0 then return end
  for _, field in ipairs({h.cap, of_agent(h.cap) and h.cap .. SEP .. h.agent or nil}) do
    if increase(RESERVED, field, sign * h.worst) <= 0 then redis.call('HDEL', RESERVED, field) end
  end
end

local function keep_holds()
  for _, key in ipairs({HOLDS, CAP_HOLDS, RESERVED}) do redis.call('EXPIRE', key, KEEP) end
end

