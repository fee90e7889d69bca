# One face in one frame.

string RECOGNIZED="recognized"
string UNCERTAIN="uncertain"  # several people fit, or the look is too far, turned or poor to tell
string UNKNOWN="unknown"      # a good look fits nobody
string FAKE="fake"            # a print or a screen

uint32 track                  # the same for as long as the face is followed
string id                     # the track, unique among cameras; its TF frame is face_<id>
string status                 # one of the constants above
string name                   # empty unless recognized
float32 confidence            # 0-1, that the best candidate is this person
bool verified                 # depth showed a real face
Candidate[] candidates        # the best few, best first, whatever the status
float32 threshold             # the score that a name needed
string reason                 # why it has this status, in words
int32[4] box                  # x, y, width, height in pixels of the upright, undistorted image

# In the header's frame. At the nose tip: x to the person's left, y up, z out of the face.
geometry_msgs/Pose pose
geometry_msgs/Vector3 velocity  # of the nose tip, in metres a second in the header's frame

string person_id              # empty unless recognized; it survives a rename
string spoken_name            # empty unless recognized; the name, if the person has no other
string visitor                # of someone who is not enrolled, and the same when they come back
bool engaged                  # near, turned to the camera, and not walking past
