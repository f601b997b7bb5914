showHeader();
showLimits();
showFigures();
showTopology();
showLatency();
showBandwidth();
showLinks();
showStates();
showLadder();
showPower();
showViolations();

// The link most likely to be asked about: one that is down, the run's limit, or one that had trouble.
const firstLimit = results.limits[0];
const firstFocus = [
  (link) => link.state === "down",
  (link) => firstLimit?.direction && firstLimit.where === link.name,
  (link) => link.why.length > 0,
  (link) => link.recoveries > 0,
  () => true,
].map((test) => spotlight.choices.find(test)).find(Boolean);
if (firstFocus) spotlight.move(firstFocus);
