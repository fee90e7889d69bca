<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>face3d_bringup</name>
  <version>0.1.0</version>
  <description>Launch files, the RViz layout, the security policy and the demo of face3d.</description>
  <maintainer email="maintainers@users.noreply.face3d.example">face3d maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>face3d_common</exec_depend>
  <exec_depend>face3d_console</exec_depend>
  <exec_depend>face3d_driver</exec_depend>
  <exec_depend>face3d_msgs</exec_depend>
  <exec_depend>face3d_recognition</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
