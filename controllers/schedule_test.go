package controllers

import (
	"testing"
	"testing/synctest"
	"time"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func wantDue(t *testing.T, s schedule, from time.Time, wait time.Duration) {
	t.Helper()
	if got := s.due.Sub(from); got > wait || got < wait*9/10 {
		t.Fatalf("want a check in %s less up to a tenth, got %s", wait, got)
	}
}

func TestChecksAreSpreadAndNeverLate(t *testing.T) {
	times := map[time.Time]bool{}
	for range 200 {
		var s schedule
		s.afterCheck(noon, noon.Add(time.Minute), 5*time.Minute, false)
		wantDue(t, s, noon, 5*time.Minute)
		times[s.due] = true
	}
	if len(times) < 100 {
		t.Errorf("200 policies share %d moments", len(times))
	}
}

func TestRetriesBackOffUpToTheIntervalAndStartOver(t *testing.T) {
	var s schedule
	for _, seconds := range []int{5, 10, 20, 40} {
		s.afterCheck(noon, noon, time.Minute, true)
		wantDue(t, s, noon, time.Duration(seconds)*time.Second)
	}
	for range 100 {
		s.afterCheck(noon, noon, time.Minute, true)
		wantDue(t, s, noon, time.Minute)
	}
	s.afterCheck(noon, noon, time.Minute, false)
	s.afterCheck(noon, noon, time.Minute, true)
	wantDue(t, s, noon, 5*time.Second)
}

func TestEventsNeitherPostponeACheckNorDefeatTheBackOff(t *testing.T) {
	var s schedule
	s.afterCheck(noon, noon, time.Hour, false)
	s.afterEvent(noon.Add(time.Minute), time.Hour, false)
	wantDue(t, s, noon, time.Hour)

	s.afterEvent(noon, time.Hour, true)
	wantDue(t, s, noon, 5*time.Second)
	s.afterCheck(noon, noon, time.Hour, true)
	s.afterEvent(noon, time.Hour, true)
	wantDue(t, s, noon, 10*time.Second)
}

func TestPassNeeded(t *testing.T) {
	last := basis{policy: "a/1", peers: "b/1", revision: 7}
	for name, c := range map[string]struct {
		current basis
		after   time.Duration
		want    passKind
	}{
		"nothing has changed":       {last, 0, noPass},
		"the spec has changed":      {basis{"a/2", "b/1", 7}, 0, fullPass},
		"a peer has changed":        {basis{"a/1", "b/2", 7}, 0, eventPass},
		"a watch has seen a change": {basis{"a/1", "b/1", 8}, 0, eventPass},
		"a held row is released":    {last, time.Second, eventPass},
		"the interval is over":      {basis{"a/1", "b/1", 8}, time.Minute, fullPass},
	} {
		m := memory{basis: last, schedule: schedule{due: noon.Add(time.Minute)}, release: noon.Add(time.Second)}
		if got := m.passNeeded(c.current, noon.Add(c.after)); got != c.want {
			t.Errorf("%s: want %q, got %q", name, c.want, got)
		}
		if sleep := m.sleep(noon.Add(c.after)); sleep <= 0 || sleep > time.Second {
			t.Errorf("%s: it sleeps for %s", name, sleep)
		}
	}
}

func TestABurstFiresOnceAndAStreamCannotStarveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fired := make(chan struct{}, 1000)
		d := debouncer{quiet: time.Second, patience: 10 * time.Second, fire: func() { fired <- struct{}{} }}
		touchFor := func(times int) {
			for range times {
				d.touch()
				time.Sleep(300 * time.Millisecond)
			}
		}
		touchFor(20)
		if len(fired) != 0 {
			t.Fatal("it fired during the burst")
		}
		if time.Sleep(time.Second); len(fired) != 1 {
			t.Fatalf("it fired %d times after the burst", len(fired))
		}
		if touchFor(90); len(fired) != 3 {
			t.Fatalf("it fired %d times during 27 seconds of changes", len(fired)-1)
		}
		time.Sleep(time.Second)
	})
}
