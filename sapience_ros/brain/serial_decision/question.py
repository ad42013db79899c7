"""A question for the replay: whether, at one kind of moment, the past explains the reward."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from sapience_ros.brain.jit import Doubles, Longs
from sapience_ros.brain.learning.gating import (
    AGE,
    DEEPEST,
    MOST_EVENTS,
    NOTHING,
    Event,
    Stripe,
    contents,
    happens,
    held_at,
)
from sapience_ros.brain.learning.replay import CONTINUES, Past, spread_out
from sapience_ros.brain.learning.standardiser import FLUKES
from sapience_ros.brain.serial_decision.evidence import (
    NOTABLE,
    bearing,
    likeness,
    standardised,
    together,
    unexplained,
)
from sapience_ros.brain.signals import LARGEST, Floats

ALWAYS = Event(AGE, -1, LARGEST)
OPENINGS = tuple(Event(AGE, age - 0.5, age + 0.5) for age in range(2))
FEWEST_TIMES, MOST_TIMES = 30, 240
APART = 8  # in steps; the outcomes of closer times would give each other away
UNUSUAL, COMMONEST = 12.0, 0.8  # in lower quartiles of the distance from the median; a share of the steps
LATER_STEPS, LATER_DISCOUNT = 30, 0.93
TREND_DEGREE = 3
MOST_COLUMNS, PARTNER_COLUMNS = 12, 8
TELLING = 3.0  # a feature that varies so many times more at the gate than elsewhere is kept too
PROMISING, GROWTH, RECENCY = 3.0, 1.1, 0.85


def events_in(past: Past) -> list[Event]:
    """Return the ways in which a feature stands out from its usual value, or keeps to it.

    A feature that moves smoothly has none.
    """
    sample = np.nan_to_num(past.steps[spread_out(np.arange(len(past.steps))), past.features])
    usual = np.sort(sample.T)[:, len(sample) // 2]
    reach = UNUSUAL * np.sort(np.abs(sample - usual).T)[:, len(sample) // 4] + 1e-6 * (1 + np.abs(usual))
    edges = np.stack(
        [np.full_like(usual, -LARGEST), usual - reach, usual + reach, np.full_like(usual, LARGEST)]
    )
    shares = ((edges[:-1, None] < sample) & (sample < edges[1:, None])).mean(axis=1)
    return [
        Event(past.features.start + feature, *edges[band : band + 2, feature].tolist())
        for band, feature in np.argwhere((shares > 0) & (shares < COMMONEST)).tolist()
    ]


def _score(bearings: Floats) -> Floats:
    """Return each gate's score. Its recency, the last column, only leads to a better one, and counts less."""
    return np.asarray(np.maximum(together(bearings[..., :-1]), RECENCY * bearings[..., -1]))


def _fullness(held: Longs) -> Doubles:
    """Return a factor for each score. Of two gates that do alike, the one that is seldom empty is right."""
    return np.asarray(0.5 ** (held == NOTHING).mean(axis=0))


class Question:
    """The times of one event, and the reward that came at once or, if `later`, in the steps after that."""

    def __init__(self, past: Past, event: Event, *, later: bool) -> None:
        self.past, self.event, self.later = past, event, later
        times = happens([event], past.steps[:-1])
        times = times[past.links[times] == CONTINUES if later else past.links[times] > 0]
        times = times[np.diff(times // (APART * (1 + later)), append=-1) != 0]
        self.times = times[np.linspace(0, len(times) - 1, min(len(times), MOST_TIMES)).astype(np.int64)]
        self.outcomes = past.rewards[self.times]
        if later:
            path = (self.times[:, None] + np.arange(LATER_STEPS + 1)).clip(max=len(past.steps) - 1)
            reached = np.logical_and.accumulate(past.links[path[:, :-1]] == CONTINUES, axis=1)
            discounts = LATER_DISCOUNT ** np.arange(LATER_STEPS, dtype=np.float32)
            self.outcomes = (past.rewards[path[:, 1:]] * reached) @ discounts
        if len(self.times) >= FEWEST_TIMES:
            self.outcomes = self.outcomes.clip(*np.sort(self.outcomes)[[FLUKES, -1 - FLUKES]])
            if np.ptp(self.outcomes):  # or whatever has changed with practice would seem to explain them
                trend = np.polynomial.Chebyshev.fit(self.times, self.outcomes, TREND_DEGREE)
                self.outcomes = self.outcomes - trend(self.times).astype(np.float32)
        self.columns = tuple(range(past.features.start, past.features.stop))  # that a stripe may keep

    @property
    def open(self) -> bool:
        """Whether there are enough times, with outcomes that differ."""
        return len(self.times) >= FEWEST_TIMES and bool(np.ptp(self.outcomes))

    def held(self, stripe: Stripe) -> Longs:
        """Return the step that a stripe would show at each time."""
        steps = self.past.steps
        return held_at(self.times, happens(stripe.events, steps), stripe.depth, steps)

    def groups(self, stripes: Iterable[Stripe]) -> list[Floats]:
        """Return what is known at each time: the features, the step before, and what some stripes show."""
        steps = self.past.steps
        before = np.where(steps[self.times, AGE] > 0, self.times - 1, NOTHING)
        return [
            contents(self.times, self.columns, steps),
            contents(before, range(self.columns[0], steps.shape[1]), steps),
            *map(self.shown, stripes),
        ]

    @property
    def action_shows(self) -> bool:
        """Whether the action bears on the next change of the features. Only a `later` question can tell."""
        now, then = (contents(at, self.columns, self.past.steps) for at in (self.times, self.times + 1))
        return bool(together(bearing(standardised(self._actions), standardised(then - now))) > 2 * NOTABLE)

    def shown(self, stripe: Stripe) -> Floats:
        """Return what a stripe would show at each time."""
        return contents(self.held(stripe), stripe.columns, self.past.steps)

    def misses(self, groups: Sequence[Floats], among: Longs | slice, idle: Sequence[Floats] = ()) -> Floats:
        """Return what some groups leave unexplained at some times. The `idle` cannot favour an action."""
        alike = ([likeness(group[among]) for group in each] for each in (groups, idle))
        return unexplained(standardised(self.outcomes[among]), likeness(self._actions[among]), *alike)

    def showing(self, event: Event) -> Stripe:
        """Return a stripe for one event, with the columns that vary most when it happens."""
        odds = self._unusual(self.held(Stripe((event,))))
        return Stripe((event,), 0, self._best_columns(odds, odds.max() / 5)[:PARTNER_COLUMNS])

    def best_stripe(
        self, misses: Floats, partners: Sequence[Floats], events: Sequence[Event], known: Sequence[Stripe]
    ) -> tuple[float, int, Stripe]:
        """Return the score, the partner and the stripe that together bear most on some misses.

        A gate starts from one event or from a known stripe's, and takes on more for as long as that helps.
        """
        deeper = [Stripe((ALWAYS,), depth) for depth in range(1, DEEPEST)]
        deeper += [each._replace(depth=each.depth + 1) for each in known if each.depth + 1 < DEEPEST]
        starts = [*(Stripe((event,)) for event in events), *known, *deeper]
        held = np.column_stack([self.held(start) for start in starts])
        weights, shown = [self._weights(misses, partner) for partner in partners], self._candidates(held)
        table = np.stack([_score(bearing(each, shown)) for each in weights])
        merits = table * _fullness(held)
        partner, first = map(int, np.unravel_index(merits.argmax(), table.shape))
        score, stripe, now = float(table[partner, first]), starts[first], held[:, first]
        while score > PROMISING and not stripe.depth and len(stripe.events) < MOST_EVENTS:
            wider = np.maximum(now[:, None], held[:, : len(events)])
            scores = _score(bearing(weights[partner], self._candidates(wider)))
            # An event that comes only in the others' place, as one more cue does, can spoil nothing.
            apart = (held[now != NOTHING, : len(events)] == NOTHING).all(axis=0)
            gains = scores * np.where(apart, _fullness(wider) / _fullness(now), 1 / GROWTH)
            if gains[best := int(gains.argmax())] <= score * (1 + 1e-4):
                break
            score, stripe, now = float(scores[best]), Stripe((*stripe.events, events[best])), wider[:, best]
        scores = bearing(weights[partner], self._candidates(now))[:-1]
        scores = np.maximum(scores / max(NOTABLE, scores.max() / 10), self._unusual(now) / TELLING)
        return score, partner, stripe._replace(columns=self._best_columns(scores, 1)[:MOST_COLUMNS])

    def _best_columns(self, scores: Floats, least: float) -> tuple[int, ...]:
        return tuple(self.columns[at] for at in np.argsort(-scores) if scores[at] > least)

    def _unusual(self, held: Longs) -> Floats:
        """Return how many times more each feature varies in some held steps than in all."""
        steps = self.past.steps
        shown, usual = (contents(at, self.columns, steps) for at in (held, spread_out(np.arange(len(steps)))))
        return np.asarray(shown.var(0, np.float64) / np.maximum(usual.var(0, np.float64), 1e-30))

    @property
    def _actions(self) -> Floats:
        return self.past.steps[self.times, self.past.features.stop :]

    def _candidates(self, held: Longs) -> Floats:
        """Return the held steps, and last how recent they are: a cue that never varies shows by that."""
        ages = np.where(held == NOTHING, LATER_STEPS**2, (self.times - held.T).T)
        recency = np.log(ages, dtype=np.float32)[..., None]
        return standardised(np.concatenate([contents(held, self.columns, self.past.steps), recency], axis=-1))

    def _weights(self, misses: Floats, partner: Floats) -> Floats:
        """Return the misses times each action and each of a partner's columns."""
        partner = standardised(partner)
        varied = np.flatnonzero(partner.any(axis=0))[: 2 * PARTNER_COLUMNS]
        factors = partner[:, varied] if len(varied) else np.ones((len(misses), 1), np.float32)
        weights = misses[:, None] * standardised(self._actions)
        return (weights[..., None] * factors[:, None]).reshape(len(misses), -1)
