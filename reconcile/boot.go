package reconcile

import "github.com/nodejoin/nodejoin/internal/plan"

func checkBoot(*facts, *plan.Plan) {}
