"""Draws the console with curses, and reads its keys."""

import curses
import signal
import threading
import time
from contextlib import suppress
from functools import partial

from gatepilot_bringup.console.keys import Keys
from gatepilot_bringup.console.node import ConsoleNode
from gatepilot_bringup.console.screen import Line, Tone, lines
from gatepilot_bringup.stack.process import STOP_SIGNALS
from gatepilot_core.errors import GatepilotError
from gatepilot_core.ros.context import ros_context

KEY_WAIT_MS, BEAT_S, REDRAW_S = 10, 0.05, 0.15
QUIT = "q"
_COLOURS = {Tone.GOOD: curses.COLOR_GREEN, Tone.WARY: curses.COLOR_YELLOW, Tone.BAD: curses.COLOR_RED}


def run_console(namespace: str) -> None:
    ended = threading.Event()
    for ending in STOP_SIGNALS:
        signal.signal(ending, lambda *_: ended.set())
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)  # Ctrl-Z would take the stop key away
    with ros_context():
        node = ConsoleNode(namespace=namespace)
        try:
            curses.wrapper(partial(_operate, node, ended))
        except curses.error as error:
            if not ended.is_set():  # a dropped connection takes the terminal with it
                raise GatepilotError(f"this terminal cannot show the console ({error}): check TERM") from None
        finally:
            node.leave()


def _operate(node: ConsoleNode, ended: threading.Event, window: curses.window) -> None:
    curses.set_escdelay(25)
    window.timeout(KEY_WAIT_MS)
    with suppress(curses.error):  # a plain terminal has neither
        curses.curs_set(0)
        curses.use_default_colors()
        for tone, colour in _COLOURS.items():
            curses.init_pair(tone, colour, -1)
    keys, drawn_at, beat_at = Keys(node.give), 0.0, 0.0
    while not ended.is_set():
        code, now = window.getch(), time.monotonic()
        if pressed := code not in (-1, curses.KEY_RESIZE):
            if (key := curses.keyname(code).decode()) == QUIT and not keys.question(now):
                return
            keys.press(key, now)
        node.attend()
        if pressed or now - beat_at > BEAT_S:
            node.steer(keys.nudge(now))
            node.beat()
            beat_at = now
        if pressed or now - drawn_at > REDRAW_S:
            _draw(window, lines(node, keys, now))
            drawn_at = now


def _draw(window: curses.window, shown: list[Line]) -> None:
    window.erase()
    rows, columns = window.getmaxyx()
    for row, (text, tone) in enumerate(shown[:rows]):
        plain = "".join(letter if " " <= letter <= "~" else "?" for letter in text)  # no topic steers the terminal
        style = curses.color_pair(tone) | (curses.A_BOLD if tone or not row else 0)
        window.addnstr(row, 0, plain, max(columns - 1, 0), style)
    window.refresh()
