// What a key press means, alike on every page that is worked by keyboard.

// 229 is an input method at work: its Enter confirms a word, and its digits choose one.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// By position, so that the number pad and keyboards whose digits need Shift work alike.
export const digitOf = (event) => /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];

export const isCommand = (event) => event.ctrlKey || event.metaKey;

export const isField = (element) => element.matches("textarea, select, input:not([type=checkbox])");
