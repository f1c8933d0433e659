import numpy as np


class Game:
    def __init__(self, speed=50):
        self.speed, self.x, self.mood = speed, 2.0, "calm"

    def step(self, input, dt):
        self.x += self.speed * input.held("D") * dt
        self.mood = "busy" if input.held("D") else "calm"

    def state(self):
        return {"hero": {"x": self.x, "mood": self.mood, "bag": [1, 2**60]}, "paused": False}

    def draw(self):
        ids = np.zeros((18, 32), int)
        ids[8:14, int(self.x) : int(self.x) + 4] = 70_000
        color = np.where(ids[..., None], (250, 160, 20), (20, 30, 60)).astype(np.uint8)
        return {"color": color, "depth": np.where(ids, 1.5, 9.0), "ids": ids, "names": {70_000: "hero"}}
