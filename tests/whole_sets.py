"""Made-up copies of the datasets that have no real one here, with every class, as {path: content}.

SYSU, DHG and HDM05 have their full count of clips, each of a few frames.
"""

import io
from itertools import cycle, islice, product

import numpy as np
from scipy.io import savemat

from formats import rows
from gesturebook.datasets import hdm05
from gesturebook.datasets.generated import motion, waves
from gesturebook.datasets.skeletons import HAND_22, KINECT_20, KINECT_25

ACTORS = ("bd", "bk", "dg", "mm", "tr")


def ntu():
    files = {"NTU_RGBD_samples_with_missing_skeletons.txt": "S001C002P005R002A008\n"}
    for person, camera, action in product((1, 3), (1, 2), range(1, 61)):
        bodies = [
            motion(KINECT_25, f"{action}/{body}", str(person), camera)[::4][:4].reshape(-1, 25, 3)
            + np.array([body, 0, 3])
            for body in range(1 + (action >= 50))
        ]
        text = f"{len(bodies[0])}\n"
        for frame in zip(*bodies, strict=True):
            text += f"{len(frame)}\n"
            for body, joints in enumerate(frame):
                text += f"7205759403793110{body} 0 1 1 1 1 0 0.02 0.05 2\n25\n"
                text += rows(joints, end=" 2 1 1 5 0 0 0 0 2\n")
        files[f"S001C{camera:03}P{person:03}R001A{action:03}.skeleton"] = text
    return files


def sysu():
    files = {}
    for person, video in product(range(40), range(1, 13)):
        frames = motion(KINECT_20, str(video), str(person), 1)[::3]
        savemat(file := io.BytesIO(), {"SW": frames.T.reshape(20, 3, -1)})
        files[f"3DvideoNorm/person{person}/video{video}/sklWorld.mat"] = file.getvalue()
    return files


def dhg():
    takes = list(product(range(1, 15), (1, 2), range(1, 21), range(1, 6)))
    files = {"informations_troncage_sequences.txt": rows([(*take, 1, 3) for take in takes])}
    for take in takes:
        frames = motion(HAND_22, str(take[:2]), str(take[2]), take[3])[::4][:5]
        name = "gesture_{}/finger_{}/subject_{}/essai_{}/skeleton_world.txt".format(*take)
        files[name] = rows(frames)
    return files


def hdm05_cuts():
    bones = {name: bone for name, bone in hdm05.SKELETON.joints.items() if bone[0]}
    files = {f"HDM_{actor}.asf": _asf(bones) for actor in ACTORS}

    for number, label in enumerate(islice(cycle(hdm05.CLASSES), hdm05.SOURCE.n_clips)):
        actor, take = ACTORS[number // 65 % 5], number // 65
        # Only the classes of the figures need outlast the 36 frames that those leave out.
        shown = label.endswith(("Backward", "Circle"))
        angles = 25 * waves(label, (label, actor, take), 3 + len(bones), frames=60)
        angles = angles[: 44 if shown else 3].round()
        lines = [":DEGREES"]
        for frame, row in enumerate(angles, 1):
            lines += [str(frame), "root 0 17 {} {:g} {:g} {:g}".format(frame / 4, *row[:3])]
            lines += [f"{bone} {angle:g}" for bone, angle in zip(bones, row[3:], strict=True)]
        files[f"HDM_{actor}_{label}_{take:03}_120.amc"] = "\n".join(lines) + "\n"
    return files


def _asf(bones):
    lines = [":units", "length 0.45", "angle deg", ":root", "order TX TY TZ RX RY RZ", "axis XYZ"]
    lines.append(":bonedata")
    for name, (_, offset) in bones.items():
        length = np.linalg.norm(offset)
        lines += ["begin", f"name {name}", "direction " + rows([offset / length], end="")]
        lines += [f"length {length / 0.0254 * 0.45:g}", "axis 0 0 0 XYZ", "dof rx", "end"]
    lines += [":hierarchy", "begin", *(f"{parent} {name}" for name, (parent, _) in bones.items())]
    return "\n".join([*lines, "end\n"])
