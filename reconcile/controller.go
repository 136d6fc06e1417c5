package reconcile

import "github.com/nodejoin/nodejoin/internal/plan"

func reconcileController(*facts, *plan.Plan) {}
