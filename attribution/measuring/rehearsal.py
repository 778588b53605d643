"""The runs that would be made if each came out as expected."""

import math
from collections.abc import Iterator

import numpy as np

from attribution.measuring.session import Session, Turn
from attribution.measuring.span import Span

USUAL_GAIN = 0.1  # of each change, where nothing is known


def rehearse(session: Session) -> Iterator[Turn]:
    while turn := session.next_turn():
        yield turn
        session.record(turn, math.exp(_expected(session, turn)))
        session.review(turn.subject)


def _expected(session: Session, turn: Turn) -> float:
    measurement, question, config = session.measurement(turn.subject), turn.subject.question, turn.step.config
    if math.isfinite(known := measurement.log_time(config)):
        return known
    span = Span(question.baseline, question.target)
    logged = np.array([question.earlier.log_time(one) for one in (question.baseline, question.target)])
    start, end = logged if np.isfinite(logged).all() else (USUAL_GAIN * len(span.names), 0)
    if (bits := span.bits(config)) is None:
        return question.earlier.log_time(config)
    ends = np.array([bits & False, bits | True, bits])
    first, last, own = question.earlier.foresight(span).of(ends).mean
    share = bits.mean() if len(bits) else 0
    return float(start + share * (end - start) + own - first - share * (last - first))
