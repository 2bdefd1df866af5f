// An exported stream: frames go in, and events come out. The graph does all the recognising.
import * as ort from "./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

export async function openStream(graphBytes, about, sensitivity = 0.5) {
  const session = await ort.InferenceSession.create(graphBytes, { logSeverityLevel: 3 });
  const settings = new ort.Tensor("float32", [sensitivity, 0], [2]);
  let state = new ort.Tensor("float64", new Float64Array(about.state_size), [about.state_size]);

  // `rows` have the channels in the order of `about.channels`. Await each push before the next.
  return async function push(rows) {
    const frames = new ort.Tensor(about.type, rows.flat(), [rows.length, rows[0].length]);
    const { events, next_state } = await session.run({ frames, state, settings });
    state = next_state;
    return Array.from({ length: events.dims[0] }, (_, i) => {
      const [code, start, end, confidence] = events.data.slice(4 * i, 4 * i + 4);
      return { label: about.labels[code], start, end, confidence };
    });
  };
}
