-- Run from this folder with Lua 5.1, the version that Argo CD embeds.
local function policy(observed, conditions, suspend)
  local status = observed and { observedGeneration = observed, conditions = conditions }
  return { metadata = { generation = 2 }, spec = { suspend = suspend }, status = status }
end

local function condition(type, status) return { type = type, status = status, message = type .. " says so" } end

local cases = {
  ["no status yet"] = { policy(nil), "Progressing" },
  ["the status that the CRD defaults"] = { policy(-1), "Progressing" },
  ["no conditions yet"] = { policy(2), "Progressing" },
  ["ready for an older spec"] = { policy(1, { condition("Ready", "True") }), "Progressing" },
  ["ready"] = { policy(2, { condition("AccessReady", "True"), condition("Ready", "True") }), "Healthy", "Ready says so" },
  ["drifted"] = { policy(2, { condition("Ready", "False") }), "Degraded", "Ready says so" },
  ["a failed repair, with a retry pending"] = {
    policy(2, { condition("Reconciling", "True"), condition("Ready", "False") }), "Degraded",
  },
  ["stalled"] = { policy(2, { condition("Ready", "False"), condition("Stalled", "True") }), "Degraded", "Stalled says so" },
  ["a read failed"] = { policy(2, { condition("Ready", "Unknown") }), "Unknown", "Ready says so" },
  ["suspended"] = { policy(2, { condition("Ready", "Unknown") }, true), "Suspended" },
}

for name, case in pairs(cases) do
  -- Argo CD keeps the string library and others from a script by default.
  local check = setfenv(assert(loadfile("health.lua")), { obj = case[1], ipairs = ipairs })
  local health = check()
  assert(health.status == case[2], name .. ": got " .. tostring(health.status) .. ", want " .. case[2])
  assert(case[3] == nil or health.message == case[3], name .. ": got the message " .. tostring(health.message))
end
