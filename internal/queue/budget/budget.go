// Package budget shares one budget, and the waits for usage limits, among runs that work side by side.
package budget

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/decide"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// Pool is a budget in USD, tokens and time. A turn's cost is known only when it ends, so turns that are under way may overrun it.
type Pool struct {
	brakes config.Brakes
	// sharers is how many turns may be under way at once. Each is told its share of what is left.
	sharers int
	started time.Time

	mutex  sync.Mutex
	spent  model.Usage
	limits map[string]*agent.Fault // by agent
}

// New returns a pool from which some usage has already gone. Its time starts now.
func New(brakes config.Brakes, sharers int, spent model.Usage) *Pool {
	return &Pool{brakes: brakes, sharers: max(sharers, 1), started: time.Now(), spent: spent, limits: map[string]*agent.Fault{}}
}

// Spent adds up what all turns have used.
func (p *Pool) Spent() model.Usage {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.spent
}

// Exhausted returns the ending for a pool that is used up, or nil.
func (p *Pool) Exhausted() *model.Ending {
	ending := decide.Exhausted(p.brakes, p.Spent(), proc.Since(p.started))
	if ending != nil {
		ending.Message = "The shared budget is used up. " + ending.Message
	}
	return ending
}

// Limit bounds a turn or a check by the time that is left.
func (p *Pool) Limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if p.brakes.Time == 0 {
		return context.WithCancel(ctx)
	}
	outOfTime := model.Because(model.Budget, fmt.Errorf("the shared budget is used up: brakes.time is %s", p.brakes.Time))
	return proc.WithTimeout(ctx, time.Duration(p.brakes.Time)-proc.Since(p.started), outOfTime)
}

// Wrap returns an agent that draws on the pool. Those of one name share a usage limit.
func (p *Pool) Wrap(name string, inner agent.Agent) agent.Agent { return drawing{inner, p, name} }

type drawing struct {
	inner agent.Agent
	pool  *Pool
	name  string
}

func (d drawing) Turn(ctx context.Context, request agent.Request) (agent.Reply, error) {
	p := d.pool
	if ending := p.Exhausted(); ending != nil {
		return agent.Reply{}, model.Because(model.Budget, errors.New(ending.Message))
	}
	if limit := p.limitOn(d.name); limit != nil {
		return agent.Reply{}, limit
	}
	spent := p.Spent()
	if p.brakes.CostUSD > 0 {
		request.Left.CostUSD = (p.brakes.CostUSD - spent.Cost()) / float64(p.sharers)
	}
	if p.brakes.Tokens > 0 {
		request.Left.Tokens = max((p.brakes.Tokens-spent.Tokens())/p.sharers, 1)
	}
	ctx, cancel := p.Limit(ctx)
	defer cancel()
	reply, err := d.inner.Turn(ctx, request)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.spent = p.spent.Plus(reply.Usage)
	if fault, ok := errors.AsType[*agent.Fault](err); ok && fault.Kind == agent.UsageLimit {
		p.limits[d.name] = fault
	}
	return reply, err
}

// limitOn returns a usage limit that another run has met, so that this one waits without asking.
func (p *Pool) limitOn(name string) *agent.Fault {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if limit := p.limits[name]; limit != nil && time.Now().Before(limit.ResetsAt) {
		return limit
	}
	return nil
}

func (d drawing) Close() error {
	if closer, ok := d.inner.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
