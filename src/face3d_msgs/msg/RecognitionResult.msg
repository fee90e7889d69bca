# The answer to one frame, also when it holds no face.

std_msgs/Header header  # the frame's own; with the recogniser's target_frame, in that frame
Face[] faces            # nearest first

uint32[2] image_size            # width and height of the image that the faces' boxes are in
geometry_msgs/Pose camera_pose  # where the camera's optical frame is in the header's
