"""What is worth remembering: the rule for working memory's gates, found in the replay from reward alone.

Now and then it takes one kind of moment, and looks for a stripe that would have explained the rewards there
better than the present does. A stripe that does so clearly is kept. Among so many tries one may do so by
chance, so each is tested once more when there are more steps, and dropped if it then explains nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from sapience_ros.brain.anatomy import Anatomy
from sapience_ros.brain.jit import Longs
from sapience_ros.brain.learning.gating import MOST_EVENTS, NOTHING, Event, Gating, Stripe, happens
from sapience_ros.brain.learning.replay import Past, Replay
from sapience_ros.brain.serial_decision.evidence import improvement
from sapience_ros.brain.serial_decision.question import ALWAYS, FEWEST_TIMES, OPENINGS, Question, events_in
from sapience_ros.brain.signals import Floats
from sapience_ros.brain.state import Stateful

PAUSE, PAUSE_PER_FEATURE = 16, 0.5  # in updates, between two questions
TRIED_EVENTS, TAKE_OVER_ROUNDS = 32, 64
SUSPECT = 7.0  # the score at which a stripe is put to the test
# A new stripe must explain this share of the outcomes' variance, by so many standard errors.
SHARE, SURE = 0.2, 3.5
REVISION_SHARE, REVISION_SURE = 0.04, 3.0
LEEWAY = 0.1  # a revision may explain this much less than a new stripe
CHOICE_SHARE = 0.3
REVIEW_STEPS = 5000  # a stripe is tested again when the stored steps have doubled, or after so many more
ALL = slice(None)

Stripes = dict[int, Stripe]


def _fresh(question: Question, stripes: list[Stripe]) -> Longs:
    """Return one time for each step that some stripes hold, lest they explain by naming the episode."""
    held = np.stack([question.held(stripe) for stripe in stripes])
    return np.flatnonzero(((held == NOTHING) | (np.diff(held, append=NOTHING) != 0)).all(axis=0))


def _joined(old: Stripe, new: Stripe) -> Stripe:
    events, columns = dict.fromkeys(old.events + new.events), dict.fromkeys(old.columns + new.columns)
    return Stripe(tuple(events)[:MOST_EVENTS], old.depth, tuple(columns))


def _keeps_choice(stripe: Stripe, past: Past) -> bool:
    return bool(max(stripe.columns) >= past.features.stop)


def _idle(question: Question, known: Stripes, place: int) -> bool:
    """Whether a question is answered as well without one of the stripes."""
    others = [stripe for at, stripe in known.items() if at != place]
    without, with_it = (question.misses(question.groups(each), ALL) for each in (others, known.values()))
    return improvement(without, with_it)[0] < LEEWAY


class Hindsight(Stateful):
    """Keeps the rule, and for each stripe the question that it answers."""

    saved = ("gating", "reasons", "reviews", "turns", "asked")

    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy, self.turns = anatomy, 0
        self.asked = np.zeros(2, np.int64)  # the last kind of moment, for rewards at once and for later ones
        self.gating = np.zeros(anatomy.sizes.gating, np.float32)
        self.reasons = np.zeros((len(Gating(self.gating).depths), 4), np.float32)  # an event, and `later`
        self.reviews = np.zeros(len(self.reasons), np.int64)  # at what count of stored steps, or 0 for none

    def update(self, replay: Replay) -> None:
        """Ask one question, if it is time to."""
        self.turns += 1
        pause = PAUSE + int(PAUSE_PER_FEATURE * self.anatomy.sizes.features)
        if self.turns % pause or not len(self.gating) or replay.filled < FEWEST_TIMES:
            return
        rounds, later = divmod(self.turns // pause, 2)
        past, before = replay.past(), Gating(self.gating).stripes()
        self._ask_in_turn(past, rounds, later=bool(later))
        for place in Gating(self.gating).stripes().keys() - before:
            self.reviews[place] = replay.stored + min(replay.stored, REVIEW_STEPS)
        for place in np.flatnonzero((self.reviews > 0) & (self.reviews <= replay.stored))[:1].tolist():
            self._review(place, past)

    def take_over(self, replay: Replay, teacher: Floats) -> None:
        """Find what a teacher must have remembered, given its action for each row.

        One that seldom errs leaves no trace of that in the rewards. So the past is played again with the
        actions shuffled, and with a reward for being near the teacher's.
        """
        past = replay.past()
        actions, wanted = past.steps[:, past.features.stop :], teacher[past.rows]
        for rounds in range(TAKE_OVER_ROUNDS):
            actions[:] = self.anatomy.random("take_over", rounds).permutation(wanted)
            self._ask_in_turn(
                past._replace(rewards=-np.square(actions - wanted).sum(axis=1)), rounds, later=False
            )

    def _review(self, place: int, past: Past) -> None:
        gating, reason, self.reviews[place] = Gating(self.gating), self._reason(place, past), 0
        if place not in (known := gating.stripes()) or not reason.open:
            return
        if reason.action_shows if _keeps_choice(known[place], past) else _idle(reason, known, place):
            gating.put(place, Stripe(()))

    def _reason(self, place: int, past: Past) -> Question:
        """Return the question that a stripe was kept for."""
        column, low, high, later = self.reasons[place].tolist()
        return Question(past, Event(int(column), low, high), later=bool(later))

    def _ask_in_turn(self, past: Past, rounds: int, *, later: bool) -> None:
        random = self.anatomy.random("hindsight", 2 * rounds + later)
        events = [*OPENINGS, *events_in(past)]
        moments = [ALWAYS, *events]
        for _ in moments[:TRIED_EVENTS]:
            self.asked[int(later)] = turn = (self.asked[int(later)] + 1) % len(moments)
            if (question := Question(past, moments[turn], later=later)).open:
                self._ask(question, [events[at] for at in random.permutation(len(events))[:TRIED_EVENTS]])
                break

    def _ask(self, question: Question, events: list[Event]) -> None:
        known = Gating(self.gating).stripes()
        misses = question.misses(groups := question.groups(known.values()), ALL)
        if np.square(misses).mean() > REVISION_SHARE:
            # Two things may say nothing apart, so one event's step is tried as a partner too.
            guess = question.showing(events[0])
            partners = [misses[:, None] * 0, *groups, question.shown(guess)]
            score, partner, stripe = question.best_stripe(misses, partners, events, list(known.values()))
            if score > SUSPECT and stripe.columns:
                self._consider(question, known, [stripe, guess] if partner == len(partners) - 1 else [stripe])
        if question.later and np.square(misses).mean() < 1 - CHOICE_SHARE and not question.action_shows:
            self._keep_choice(question, misses)

    def _consider(self, question: Question, known: Stripes, found: list[Stripe]) -> None:
        """Take up some stripes if they help clearly: as a revision of a known one if that does as well."""
        if len(among := _fresh(question, found)) < FEWEST_TIMES:
            return
        # The past of a few columns must do better than their present, picked out in the same way.
        present = Stripe((ALWAYS,), -1, tuple({column for stripe in found for column in stripe.columns}))
        idle = [question.shown(stripe) for stripe in found]
        before = question.misses(question.groups([*known.values(), present]), among, idle)

        def explains(stripes: Iterable[Stripe]) -> tuple[float, float]:
            return improvement(before, question.misses(question.groups([*stripes, present]), among))

        share, sureness = explains([*known.values(), *found])
        if share < REVISION_SHARE:
            return
        if found[1:] and explains([*known.values(), found[0]])[0] > share - SHARE:
            self._consider(question, known, found[:1])
            return
        for place, stripe in self._revisions(question, known, found):
            own_share, own_sureness = explains((known | {place: stripe}).values())
            if own_share > max(share - LEEWAY, REVISION_SHARE) and own_sureness > REVISION_SURE:
                Gating(self.gating).put(place, stripe)
                return
        # Where the action moves the body, much else comes between it and a later reward.
        if share > SHARE * (1 + (question.later and question.action_shows)) and sureness > SURE:
            for stripe in found:
                self._add(stripe, question)

    def _revisions(
        self, question: Question, known: Stripes, found: list[Stripe]
    ) -> Iterator[tuple[int, Stripe]]:
        """Yield the ways to fit one stripe into a known one that spare what that was kept for."""
        for place, old in known.items() if len(found) == 1 else ():
            reason = self._reason(place, question.past)
            if _keeps_choice(old, question.past):
                continue
            if np.array_equal(reason.times, question.times) or (
                len(known) == len(self.reasons) and reason.open and _idle(reason, known, place)
            ):
                yield place, found[0]
            held, joined = reason.held(old), _joined(old, found[0])
            if old.depth == found[0].depth and ((held == NOTHING) | (held == reason.held(joined))).all():
                yield place, joined

    def _keep_choice(self, question: Question, misses: Floats) -> None:
        """Keep an action that settles a later reward unseen, so that the critic can carry the reward back."""
        known, past = Gating(self.gating).stripes(), question.past
        actions = tuple(range(past.features.stop, past.steps.shape[1]))
        choice = Stripe((question.event,), 0, (*actions, question.event.column))
        kept = [place for place, stripe in known.items() if _keeps_choice(stripe, past)]
        if any(np.isin(question.times, happens(known[place].events, past.steps)).all() for place in kept):
            return
        share, sureness = improvement(question.misses([], ALL, question.groups(known.values())), misses)
        if share > CHOICE_SHARE and sureness > SURE:
            if kept:
                Gating(self.gating).put(kept[0], _joined(known[kept[0]], choice))
            else:
                self._add(choice, question)

    def _add(self, stripe: Stripe, question: Question) -> None:
        gating = Gating(self.gating)
        if free := sorted(set(range(len(self.reasons))) - gating.stripes().keys()):
            gating.put(free[0], stripe)
            self.reasons[free[0]] = *question.event, question.later
