package reconcile

import "github.com/nodejoin/nodejoin/internal/plan"

func checkChain(*facts, *plan.Plan) {}
