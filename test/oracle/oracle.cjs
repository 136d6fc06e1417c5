// Answers one JSON question on each line of standard input with one JSON line.
const readline = require('node:readline')
const { runSimulation, runUnsafeSimulation } = require('@cloud-copilot/iam-simulate')

const named = (documents) => documents.map((text, i) => ({ name: `policy${i}`, policy: JSON.parse(text) }))

async function answer(question) {
  const contextVariables = {}
  for (const [key, values] of Object.entries(question.Context ?? {})) {
    const isSet = values.length !== 1 || key.toLowerCase() === 'aws:tagkeys'
    if (values.length > 0) contextVariables[key] = isSet ? values : values[0]
  }
  const simulation = {
    request: {
      principal: question.Principal,
      action: question.Action,
      resource: {
        resource: question.Resource,
        accountId: question.Resource.split(':')[4]?.match(/^\d{12}$/)?.[0] ?? question.Principal.split(':')[4],
      },
      contextVariables,
    },
    identityPolicies: named(question.Policies ?? []),
    permissionBoundaryPolicies: question.Boundary ? named([question.Boundary]) : undefined,
    resourcePolicy: question.ResourcePolicy ? JSON.parse(question.ResourcePolicy) : undefined,
    serviceControlPolicies: [],
    resourceControlPolicies: [],
  }
  // AWS's reference has no resource type for the public parameters, whose ARNs lack an account.
  const isPublicParameter = question.Resource.includes('::parameter/aws/service/')
  if (question.Unchecked || isPublicParameter) return { Decision: runUnsafeSimulation(simulation, {}) }
  const outcome = await runSimulation(simulation, {})
  if (outcome.resultType === 'error') return { Error: JSON.stringify(outcome.errors) }
  return { Decision: outcome.overallResult, IgnoredKeys: outcome.result?.ignoredContextKeys }
}

async function main() {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const reply = await answer(JSON.parse(line)).catch((error) => ({ Error: String(error) }))
    console.log(JSON.stringify(reply))
  }
}

main()
