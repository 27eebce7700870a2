"""Invented names and numbers, so varied that a model can only learn to copy them."""

import random
import string

_MEN = """
Abdul Adebayo Ahmed Alejandro Andrzej Antoine Arjun Ben Bob Bongani Brian Carlos Chidi Daniel David Deepak
Diego Dmitri Eric Farid Femi Gabriel George Giovanni Haruki Hassan Hiroshi Hugo Ibrahim Ivan Jack Jamal
James Joaquim John José Kenji Kevin Khalid Krzysztof Kwame Liam Lucas Mehmet Michael Mohammed Nikolai Noah
Omar Oscar Pablo Patrick Paul Peter Quentin Rajesh Robert Ryan Sam Sean Sven Tariq Thomas Victor William
Xavier Yusuf
"""
_WOMEN = """
Aaliyah Agnieszka Aiko Alice Amara Ana Anna Beatriz Charlotte Chloé Claire Elena Emily Emma Esther Fatima
Fiona Francesca Grace Gwen Hannah Helen Ingrid Isabel Jennifer Jessica Julia Kate Keisha Lakshmi Laura Leila
Lucy Maria Mei Nadia Naomi Ngozi Olga Olivia Priya Rachel Rosa Sakura Sarah Siobhan Sofia Susan Thandiwe Uma
Wanjiru Yasmin Zainab Zoé
"""
_SURNAMES = """
Smith Jones Johnson Williams Garcia Martin Patel Schmidt Kowalski Okafor Tanaka Rossi O'Brien McDonald
Wright Taylor Lee Li Kim Chen Zhang Nguyen Brown White Green Miller Wilson Dupont
"""
_CITIES = """
Paris Lyon Marseille Berlin Madrid Rome Tokyo Lagos Nairobi Dakar Toronto Chicago Sydney Mumbai Lima Oslo
Dublin Amsterdam Istanbul Seattle Bordeaux Toulouse Manchester Shanghai Casablanca Ottawa
"""
MEN, WOMEN, SURNAMES, CITIES = (names.split() for names in (_MEN, _WOMEN, _SURNAMES, _CITIES))

_ONSETS = [
    *"bcdfghjklmnprstvwyz" * 3,
    "",
    "",
    "",
    "",
    "x",
    "qu",
    "ch",
    "sh",
    "th",
    "kh",
    "zh",
    "br",
    "tr",
    "st",
]
_VOWELS = [*"aaaeeiiou" * 3, "y", "ia", "ee", "ou", "ai", "oo", "ie", "ua", "é"]
_CODAS = [*[""] * 20, *"nnnrrllsstmkdxz", "ng", "ck", "tt", "ll"]


def invented_name(rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.35:  # half of one real name and half of another
        first, second = rng.choices(MEN + WOMEN + SURNAMES, k=2)
        return (first[: rng.randint(2, 5)] + second[-rng.randint(2, 5) :]).capitalize()
    syllables = (
        rng.choice(_ONSETS) + rng.choice(_VOWELS) + rng.choice(_CODAS) for _ in range(rng.randint(2, 3))
    )
    stray = rng.choice(string.ascii_lowercase) if kind > 0.85 else ""  # for starts like Mb- and Dz-
    return (stray + "".join(syllables)).capitalize()


def person(rng: random.Random, *, woman: bool) -> tuple[str, str]:
    """A name in English and in French. A real one fits the gender that the French agrees with."""
    given = rng.choice(WOMEN if woman else MEN) if rng.random() < 0.25 else invented_name(rng)
    surname = rng.choice(SURNAMES) if rng.random() < 0.5 else invented_name(rng)
    kind = rng.random()
    if kind < 0.1:
        return (f"Mrs. {surname}", f"Mme {surname}") if woman else (f"Mr. {surname}", f"M. {surname}")
    name = f"{given} {surname}" if kind < 0.25 else given
    return name, name


def city(rng: random.Random) -> str:
    return rng.choice(CITIES) if rng.random() < 0.4 else invented_name(rng)


def number(rng: random.Random) -> tuple[str, str]:
    """A number above one, in English and in French."""
    whole = str(rng.randrange(2, rng.choice([20, 100, 100, 1_000, 1_000, 10_000])))
    kind = rng.random()
    if kind > 0.9:
        whole = str(rng.randrange(1900, 2050))
    if kind < 0.08:
        fraction = "".join(rng.choices(string.digits, k=rng.randint(1, 2)))
        return f"{whole}.{fraction}", f"{whole},{fraction}"
    if kind < 0.18:
        groups = [
            whole[:3],
            *(rng.choice(["000", f"{rng.randrange(1000):03}"]) for _ in range(rng.choice([1, 1, 2]))),
        ]
        return ",".join(groups), " ".join(groups)
    return whole, whole
