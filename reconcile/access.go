package reconcile

import "github.com/nodejoin/nodejoin/internal/plan"

func reconcileAccess(*facts, *plan.Plan) {}
