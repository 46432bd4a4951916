"""Random numbers that depend on a key alone, never on the rank or thread that draws them.

Keys branch by hashing: (seed, stage, repeat) → purpose → chain → round. No generator state
outlives a round, so none has to be exchanged or stored.
"""

from typing import Any

import numpy as np

from llr_mpi.models.tiling import MAX_LANES
from llr_mpi.vector.compile import inline
from llr_mpi.vector.lanes import load, scratch, to_floats

Words = Any  # a vector of uint32; it exists in compiled code only
Generator = tuple[Words, Words, Words, Words]

SWEEP, SWAP, GLOBAL_MOVE, BLOCK = range(4)  # the purposes
STATE_WORDS = 4 * MAX_LANES


def repeat_key(seed: int, stage: int, repeat: int) -> int:
    sequence = np.random.SeedSequence(seed, spawn_key=(stage, repeat))
    return int(sequence.generate_state(1, np.uint64)[0])


@inline
def branch(key: np.uint64, index: int) -> np.uint64:
    """Output number `index` of the SplitMix64 sequence that starts at `key`."""
    z = np.uint64(key) + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def round_key(key: np.uint64, purpose: int, chain: int, round_: int) -> np.uint64:
    return branch(branch(branch(key, purpose), chain), round_)


@inline
def uniform(key: np.uint64) -> float:
    """The number in (0, 1) that belongs to a key."""
    return ((key >> np.uint64(12)) + 0.5) * 2.0**-52


@inline
def generator(key: np.uint64, cuts: Any) -> Generator:
    """The state of one xoshiro128++ generator in each lane."""
    words = scratch(np.uint32, STATE_WORDS)
    for i in range(STATE_WORDS):
        words[i] = branch(key, i)
    return load(words, 0, cuts), load(words, 1, cuts), load(words, 2, cuts), load(words, 3, cuts)


@inline
def next_words(state: Generator) -> tuple[Words, Generator]:
    """32 random bits in each lane, and the next state (Blackman and Vigna's xoshiro128++)."""
    s0, s1, s2, s3 = state
    mixed = s0 + s3
    s2, s3 = s2 ^ s0, s3 ^ s1
    following = s0 ^ s3, s1 ^ s2, s2 ^ (s1 << 9), (s3 << 11) | (s3 >> 21)
    return ((mixed << 7) | (mixed >> 25)) + s0, following


@inline
def next_uniform(state: Generator) -> tuple[Any, Generator]:
    """Floats in (0, 1]. Near 0 they are 2⁻³⁰ apart, so test a rare event with u < p."""
    bits, state = next_words(state)
    return to_floats((bits >> 1) | 1) * 2.0**-31, state
