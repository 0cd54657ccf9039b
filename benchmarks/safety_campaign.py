"""Flies seeded hostile flights through the safety filter, and prints what got through and how soon it reacted.

Usage: python benchmarks/safety_campaign.py [--flights 1020] [--first-seed 0]
"""

import argparse
import statistics
import sys

from safety_flight import FAULTS, Flight
from tqdm import tqdm


def failures(flight):
    found = flight.audit.violations[:1]
    found += [f"{edge} breached by {-gap:.2f} m" for edge, gap in flight.clearance.items() if gap < 0]
    found += ["ground strike"] * flight.ground_strike
    return found + [f"false stop ({flight.false_stop})"] * bool(flight.false_stop)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, default=60 * len(FAULTS))
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.flights)
    flights = {seed: Flight(seed).fly() for seed in tqdm(seeds, unit="flight", disable=None)}
    failed = {seed: found for seed, flight in flights.items() if (found := failures(flight))}
    for seed, found in failed.items():
        print(f"seed {seed} ({flights[seed].profile}, {flights[seed].policy}, {flights[seed].fault}): {found}")
    hours = sum(flight.time for flight in flights.values()) / 3600
    print(
        f"{len(flights)} flights, {hours:.1f} h, {sum(f.landed for f in flights.values())} landed, {len(failed)} failed"
    )
    for profile in ("cautious", "race"):
        flown = [flight for flight in flights.values() if flight.profile == profile]
        if flown:
            gaps = ", ".join(f"{edge} {min(f.clearance[edge] for f in flown):.3f} m" for edge in flown[0].clearance)
            print(f"{profile}: up to {max(f.top_speed for f in flown):.1f} m/s; least clearance: {gaps}")
    print(f"{'fault':22}{'reactions':>10}{'median ms':>11}{'worst ms':>10}")
    for fault in FAULTS:
        if times := [1000 * f.reaction for f in flights.values() if f.fault == fault and f.reaction is not None]:
            print(f"{fault:22}{len(times):10}{statistics.median(times):11.0f}{max(times):10.0f}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
