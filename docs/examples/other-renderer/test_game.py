import game
import pygame


def pixels(surface):
    return pygame.surfarray.array3d(surface).swapaxes(0, 1)  # pygame's arrays are (width, height)


def test_bounce(golden, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")  # no window
    golden.check(map(pixels, game.frames(24)))
