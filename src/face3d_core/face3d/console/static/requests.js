// Talks to the console. A refusal becomes an Error whose message can be shown as it is.

const JSON_ONLY = { Accept: "application/json" };
const UNREACHABLE = "The console does not answer. Check that the robot is on and in reach.";

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function parsed(status, text) {
  let answer;
  try {
    answer = JSON.parse(text);
  } catch {
    throw new Error(text || UNREACHABLE);
  }
  if (status >= 400) throw new Error(answer.error);
  return answer;
}

export async function ask(address, fields) {
  const post = fields && { method: "POST", body: new URLSearchParams(fields) };
  let response, text;
  try {
    response = await fetch(address, { headers: JSON_ONLY, ...post });
    text = await response.text();
  } catch (cause) {
    throw new Error(UNREACHABLE, { cause });
  }
  return parsed(response.status, text);
}

// Not by fetch, which does not tell how much has been sent.
export async function upload(address, body, onProgress) {
  const request = new XMLHttpRequest();
  await new Promise((resolve) => {
    request.open("POST", address);
    request.setRequestHeader("Accept", JSON_ONLY.Accept);
    request.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    request.onloadend = resolve;
    request.send(body);
  });
  return parsed(request.status, request.responseText);
}

// Gives the task's last state. The task goes on through a gap in the network, so this does too.
export async function follow(task, onState) {
  for (;;) {
    try {
      const state = await ask(`/tasks/${task}`);
      if (state.finished) return state;
      onState(state);
    } catch (error) {
      if (!error.cause) return { failed: true, status: error.message, notes: [] };
    }
    await pause(250);
  }
}

export const cancel = (task) => ask(`/tasks/${task}/cancel`, {});
