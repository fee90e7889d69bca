# The answer to one frame, also when it holds no face.

std_msgs/Header header  # the frame's own
Face[] faces            # nearest first
