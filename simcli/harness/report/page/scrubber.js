// The frames of a sequence: which differ, which have pictures, and which is shown. It snaps to those with pictures.

const CROWDED = 24;

class Scrubber {
  constructor(timeline, shots, onChange) {
    Object.assign(this, { timeline, onChange, shots: [...shots].sort((a, b) => a.frame - b.frame) });
    const percent = (frame) => `${(frame / timeline.frames) * 100}%`;
    const span = (first, end, kind) => el("i", { class: kind, style: { left: percent(first), width: percent(end - first) } });
    const { alone } = timeline;
    const spans = [timeline.spans.map(([first, last]) => span(first, last + 1)), alone && span(alone.from, timeline.frames, "alone")];
    const kind = (shot) => ("expected" in shot.images && "actual" in shot.images ? "pin" : "pin lone");
    this.pins = this.shots.map((shot) => el("i", { class: kind(shot), title: shot.label, style: { left: percent(shot.frame + 0.5) } }));
    const range = { "aria-valuemin": 0, "aria-valuemax": timeline.frames - 1 };
    this.track = el("div", { class: shots.length > CROWDED ? "track crowded" : "track", role: "slider", tabindex: 0, "aria-label": "Frame", ...range },
      el("div", { class: "spans" }, spans), this.pins);
    onDrag(this.track, () => (event) => {
      const { left, width } = this.track.getBoundingClientRect();
      this.seek(((event.clientX - left) / width) * timeline.frames - 0.5);
    });
    this.status = el("span", { class: "status" });
    const key = (kind, text) => el("span", {}, el("i", { class: kind }), text);
    const legend = el("span", { class: "legend" },
      timeline.tally && key("span", timeline.tally), alone && key("span alone", alone.tally),
      this.shots.some((shot) => kind(shot) === "pin") && key("pin", "both pictures"),
      this.shots.some((shot) => kind(shot) !== "pin") && key("pin lone", "one picture"));
    const steps = [button("‹", "Previous picture (←)", () => this.step(-1)), button("›", "Next picture (→)", () => this.step(1))];
    const [first, last] = timeline.ends.map((end) => el("small", { title: end }, el("bdi", {}, end)));
    this.element = el("div", { class: "scrubber" },
      this.track, el("div", { class: "ends" }, first, last),
      el("div", { class: "line" }, el("div", { class: "joined" }, steps), this.status, el("span", { class: "spring" }), legend));
  }

  seek(place, unit = "frame") {
    this.select(nearest(this.shots, (shot) => Math.abs(shot[unit] - place)));
  }

  step(by) {
    this.select(this.shots[clamp(this.shots.indexOf(this.shot) + by, 0, this.shots.length - 1)]);
  }

  select(shot) {
    if (shot === this.shot) return;
    this.shot = shot;
    this.pins.forEach((pin, i) => pin.classList.toggle("current", this.shots[i] === shot));
    Object.assign(this.track, { ariaValueNow: shot.frame, ariaValueText: shot.label });
    refill(this.status, el("b", {}, shot.label), el("small", { title: shot.note }, shot.note));
    this.onChange(shot);
  }
}
