cmake_minimum_required(VERSION 3.20)
project(face3d_msgs)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Candidate.msg
  msg/Face.msg
  msg/PersonEvent.msg
  msg/RecognitionResult.msg
  srv/Enroll.srv
  srv/ListPeople.srv
  srv/RemovePerson.srv
  action/GuidedEnroll.action
  DEPENDENCIES geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
