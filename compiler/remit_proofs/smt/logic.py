"""Remit's values and its three-valued logic in SMT-LIB, and the terms that are built from them.

A string is its place in the sorted order of all strings, so a prefix is an interval. Lists, maps, paths and the like
are only identities. `soft` says that an unknown is so for want of a score alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeAlias

from remit_engine import numbers

Term: TypeAlias = str

TRUE, FALSE, UNKNOWN, NO_SCORE, ABSENT, NULL = "T", "F", "U", "(unk true)", "absent", "null"

_SORTS = ("unk", "truth", "num", "str", "time", "span", "list", "map", "other")

PREAMBLE = (
    """
(declare-datatypes ((V 0)) (((absent) (null) (unk (soft Bool)) (truth (truth.of Bool)) (num (num.of Real))
  (str (str.of Real)) (time (time.of Real)) (span (span.of Real)) (list (list.of Int)) (map (map.of Int))
  (other (other.of Int)))))
"""
    + "".join(f"(define-fun {sort}? ((a V)) Bool ((_ is {sort}) a))\n" for sort in _SORTS)
    + """
(define-fun T () V (truth true))
(define-fun F () V (truth false))
(define-fun U () V (unk false))
(define-fun json? ((a V)) Bool (or (= a null) (truth? a) (num? a) (str? a) (list? a) (map? a)))
(define-fun there? ((a V)) Bool (not (or (= a absent) (= a null))))
(define-fun place ((a V)) V (ite (= a null) absent a))
(define-fun value ((a V)) V (ite (there? a) a U))
(define-fun hard ((a V)) V (ite (unk? a) U a))
(define-fun as-truth ((a V)) V (ite (or (truth? a) (unk? a)) a U))
(define-fun not3 ((a V)) V (ite (truth? a) (truth (not (truth.of a))) (as-truth a)))
(define-fun mild? ((a V)) Bool (or (truth? a) (= a (unk true))))
(define-fun order ((a V)) Int (ite (= a T) 2 (ite (= a F) 0 1)))
(define-fun wrong ((a V) (b V)) V (unk (and (or (unk? a) (unk? b)) (not (= a U)) (not (= b U)))))
(define-fun either-unknown? ((a V) (b V)) Bool (or (unk? a) (unk? b)))
(declare-fun member (V V) V)
(declare-fun size (V) Int)
(declare-fun opaque.equal (V V) V)
(declare-fun opaque.join (V V) Int)
(declare-fun opaque.concat (V V) Real)
(declare-fun opaque.single (V) Bool)
(define-fun member3 ((a V) (k V)) V
  (ite (not (there? a)) absent
  (ite (or (and (map? a) (str? k)) (and (list? a) (num? k))) (member a k) (wrong a k))))
(define-fun scalars? ((a V) (b V)) Bool
  (or (and (str? a) (str? b)) (and (num? a) (num? b)) (and (truth? a) (truth? b))
      (and (time? a) (time? b)) (and (span? a) (span? b))))
(define-fun equal ((a V) (b V)) V
  (ite (scalars? a b) (truth (= a b))
  (ite (or (and (list? a) (list? b)) (and (map? a) (map? b)) (and (other? a) (other? b)))
       (as-truth (opaque.equal a b)) (wrong a b))))
(define-fun single? ((a V)) Bool (or (scalars? a a) (and (other? a) (opaque.single a))))
(define-fun less ((a V) (b V)) V
  (ite (and (num? a) (num? b)) (truth (< (num.of a) (num.of b)))
  (ite (and (time? a) (time? b)) (truth (< (time.of a) (time.of b)))
  (ite (and (span? a) (span? b)) (truth (< (span.of a) (span.of b))) (wrong a b)))))
(define-fun texts? ((a V) (b V)) Bool (and (or (str? a) (other? a)) (or (str? b) (other? b))))
(define-fun plus ((a V) (b V)) V
  (ite (and (num? a) (num? b)) (num (+ (num.of a) (num.of b)))
  (ite (and (span? a) (span? b)) (span (+ (span.of a) (span.of b)))
  (ite (and (time? a) (span? b)) (time (+ (time.of a) (span.of b)))
  (ite (and (span? a) (time? b)) (time (+ (span.of a) (time.of b)))
  (ite (and (list? a) (list? b)) (list (opaque.join a b))
  (ite (and (str? a) (str? b)) (str (opaque.concat a b))
  (ite (texts? a b) (ite (= 0 (opaque.join a b)) U (str (opaque.concat a b))) (wrong a b)))))))))
(define-fun minus ((a V) (b V)) V
  (ite (and (num? a) (num? b)) (num (- (num.of a) (num.of b)))
  (ite (and (span? a) (span? b)) (span (- (span.of a) (span.of b)))
  (ite (and (time? a) (span? b)) (time (- (time.of a) (span.of b)))
  (ite (and (time? a) (time? b)) (span (- (time.of a) (time.of b))) (wrong a b))))))
(define-fun negative ((a V)) V (ite (span? a) (minus (span 0) a) (minus (num 0) a)))
(define-fun times ((a V) (b V)) V (ite (and (num? a) (num? b)) (num (* (num.of a) (num.of b))) (wrong a b)))
(define-fun sized? ((a V)) Bool (or (str? a) (list? a) (map? a) (and (other? a) (opaque.single a))))
"""
)


def both(conditions: Iterable[Term]) -> Term:
    kept = [each for each in conditions if each != "true"]
    return "false" if "false" in kept else f"(and {' '.join(kept)})" if kept else "true"


def either(conditions: Iterable[Term]) -> Term:
    kept = [each for each in conditions if each != "false"]
    return "true" if "true" in kept else f"(or {' '.join(kept)})" if kept else "false"


def settle(truths: Sequence[Term], decisive: bool) -> Term:
    """Kleene's `or` where `decisive` is true, and `and` where it is false. The terms should be short."""
    wins, loses = (TRUE, FALSE) if decisive else (FALSE, TRUE)
    settled, neutral = either(f"(= {each} {wins})" for each in truths), both(f"(= {each} {loses})" for each in truths)
    return f"(ite {settled} {wins} (ite {neutral} {loses} (unk {both(f'(mild? {each})' for each in truths)})))"


def real(number: numbers.Number) -> Term:
    top, bottom = Fraction(numbers.exact(number)).as_integer_ratio()
    size = f"{abs(top)}.0" if bottom == 1 else f"(/ {abs(top)}.0 {bottom}.0)"
    return f"(- {size})" if top < 0 else size
