import pygame


def frames(count):
    """A ball bounces over a paddle. Each frame is a pygame surface."""
    screen = pygame.display.set_mode((160, 120))
    x, y, dx, dy = 20, 30, 5, 7
    for _ in range(count):
        screen.fill("#14213d")
        pygame.draw.rect(screen, "#e5e5e5", (x - 15, 110, 30, 4))
        pygame.draw.circle(screen, "#fca311", (x, y), 5)
        yield screen
        if not 5 <= y + dy <= 105:
            dy = -dy
        x, y = x + dx, y + dy
