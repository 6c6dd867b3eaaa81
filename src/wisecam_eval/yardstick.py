"""The least that a tracker could do with a stream: decode it, and perhaps run YOLOX-nano five times a second."""

import sys
import time

import av
import numpy as np
import onnxruntime

LOOKS = 5  # a second
_SIDE = 416  # pixels, as its makers run it


def watch(url: str, model: str = "") -> None:
    options, looked_at = onnxruntime.SessionOptions(), 0
    options.intra_op_num_threads = 1
    network = onnxruntime.InferenceSession(model, options) if model else None
    with av.open(url, options={"rtsp_transport": "tcp"}) as stream:
        stream.streams.video[0].thread_count = 1
        for frame in stream.decode(video=0):
            if network and looked_at != (looked_at := int(LOOKS * time.monotonic())):
                picture = frame.to_ndarray(width=_SIDE, height=_SIDE, format="bgr24")
                network.run(None, {network.get_inputs()[0].name: picture.transpose(2, 0, 1)[None].astype(np.float32)})


if __name__ == "__main__":
    watch(*sys.argv[1:])
