-- For wrk: sends N.request for N from 1 to a count, in turn, and counts replies that are none of N.reply.
local requests, expected, turn, threads = {}, {}, 0, {}
wrong = 0

local function read(path)
  local file = assert(io.open(path, "rb"))
  local content = file:read("*a")
  file:close()
  return content
end

-- A Python model's last digits may depend on the rows that are answered with it.
local function shortened(reply)
  return (reply:gsub("(%.%d%d%d%d%d%d)%d+", "%1"))
end

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  for n = 1, tonumber(args[2]) do
    requests[n] = read(args[1] .. "/" .. n .. ".request")
    local reply = read(args[1] .. "/" .. n .. ".reply")
    expected[reply], expected[shortened(reply)] = true, true
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function response(status, headers, body)
  if status ~= 200 or not (expected[body] or expected[shortened(body)]) then wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('\n{"rate": %f, "p99": %f, "failed": %d}\n',
    summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000,
    threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout))
end
