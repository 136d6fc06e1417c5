# Generated from config/argocd/health.lua by `make generate`. Do not edit.
# A patch for Argo CD's own ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.nodejoin.io_NodeJoinPolicy: |
    -- Argo CD's health check for a NodeJoinPolicy. It needs the operator, which writes the status.
    if obj.spec ~= nil and obj.spec.suspend then
      return { status = "Suspended", message = "spec.suspend is set" }
    end

    local waiting = { status = "Progressing", message = "Waiting for the nodejoin operator to check this policy" }
    if obj.status == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return waiting
    end

    local conditions = {}
    for _, condition in ipairs(obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, stalled = conditions.Ready, conditions.Stalled

    if stalled ~= nil and stalled.status == "True" then
      return { status = "Degraded", message = stalled.message }
    elseif ready == nil then
      return waiting
    elseif ready.status == "True" then
      return { status = "Healthy", message = ready.message }
    elseif ready.status == "False" then
      return { status = "Degraded", message = ready.message }
    end
    -- A read failed: blind is not healthy.
    return { status = "Unknown", message = ready.message }
