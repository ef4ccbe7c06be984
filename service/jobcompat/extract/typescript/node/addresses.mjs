// Where a worker or a call has its queue: the name, and stand-ins for all else that decides the place.

import { digest } from "./digests.mjs";
import { distinct } from "./syntax.mjs";

const NAME = "the queue's name";

export const textOf = ({ text, spelling, isUnknown }) => text ?? (isUnknown ? undefined : `<${spelling}>`);

/** A call may pick among queues that all have workers. A worker that picks leaves the others without one. */
export function addressOf(values, { queue, stores = {} }, isWorker) {
  const name = settingOf(values, NAME, queue);
  const settings = Object.entries(stores).map(([key, { value, usual }]) => {
    const setting = settingOf(values, key, value);
    const stated = setting.text === usual && usual ? [] : [`${key} #${setting.text ?? setting.spelling}`];
    return { ...setting, standIns: [...stated, ...setting.standIns] };
  });
  return {
    queue: textOf(name),
    standIns: [...settings, name].flatMap((each) => each.standIns),
    forks: [...settings, ...(isWorker ? [name] : [])].flatMap((each) => each.forks),
  };
}

/** For the worlds of one worker or call. Tests that all lead to the same address decide nothing. */
export function withForks(found) {
  const areSeveral = distinct(found.map(({ queue, standIns }) => [queue, standIns])).length > 1;
  return found.map(({ forks, ...rest }) => ({ ...rest, standIns: [...rest.standIns, ...(areSeveral ? forks : [])] }));
}

function settingOf(values, what, reference) {
  const { result, tests, steps } = values.forks.during(() => values.texts.of(reference));
  const { text, spelling, isSwitched } = result;
  const standIns = steps.length ? [`the code that makes ${what} #${digest(steps)}`] : [];
  // `NODE_ENV` is set wherever the app runs, so it leaves no default.
  const isAlwaysSet = spelling?.includes("NODE_ENV");
  if (text && spelling) standIns.push(`${isAlwaysSet ? "" : "the variable for "}${what} #${spelling}`);
  if (text && isSwitched && !isAlwaysSet) standIns.push(`a condition on ${what}`);
  return {
    ...result,
    standIns,
    forks: tests.length ? [`the choice of ${what} #${digest([tests, text ?? spelling])}`] : [],
  };
}
