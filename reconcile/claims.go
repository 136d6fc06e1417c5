package reconcile

import "github.com/nodejoin/nodejoin/internal/plan"

func checkClaims(*facts, *plan.Plan) {}
