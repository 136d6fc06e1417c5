package reconcile

import "github.com/nodejoin/nodejoin/internal/plan"

func checkNetwork(*facts, *plan.Plan) {}
