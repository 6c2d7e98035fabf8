const debug = require("debug")("report");
const { seconds } = require("@timers/duration");

debug("converting %s", process.argv[2]);
console.log(`${seconds(process.argv[2])} s`);
