package reconcile

import "github.com/nodejoin/nodejoin/internal/plan"

func reconcileDiscovery(*facts, *plan.Plan) {}
