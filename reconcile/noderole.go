package reconcile

import "github.com/nodejoin/nodejoin/internal/plan"

func reconcileNodeRoles(*facts, *plan.Plan) {}
