-- Returns the revision of the issued keys and then the keys, or nothing if the caller has that revision.
-- KEYS[2]: the keys. KEYS[3]: their revision. ARGV: the caller's revision.
local revision = redis.call('EXISTS', KEYS[2]) == 1 and (redis.call('GET', KEYS[3]) or 'lost') or 'empty'
if revision == ARGV[1] then return {} end
local reply = redis.call('SMEMBERS', KEYS[2])
table.insert(reply, 1, revision)
return reply
