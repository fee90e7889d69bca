# An enrolled person came into view, or has gone. Only verified faces raise events,
# unless the recogniser runs with unverified:=true: then see face.verified.

string ARRIVED="arrived"
string LEFT="left"

std_msgs/Header header  # of the frame that settled it
string event            # one of the constants above
string name
Face face               # as last recognized
