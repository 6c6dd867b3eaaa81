<?xml version="1.0"?>
<!-- A pan-tilt head. Pan is positive to the left, and tilt positive upward, hence the axis -y. -->
<robot name="wisecam">
  <material name="dark"><color rgba="0.25 0.27 0.3 1"/></material>
  <material name="light"><color rgba="0.85 0.86 0.88 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.01"/>
      <geometry><cylinder radius="0.05" length="0.02"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <link name="pan_link">
    <visual>
      <origin xyz="0 0 0.03"/>
      <geometry><box size="0.025 0.07 0.06"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <link name="camera_link">
    <visual>
      <geometry><box size="0.05 0.05 0.04"/></geometry>
      <material name="light"/>
    </visual>
    <visual>
      <origin xyz="0.03 0 0" rpy="0 1.5707963 0"/>
      <geometry><cylinder radius="0.013" length="0.02"/></geometry>
      <material name="dark"/>
    </visual>
  </link>
  <link name="camera_optical"/>

  <joint name="pan" type="continuous">
    <parent link="base_link"/>
    <child link="pan_link"/>
    <origin xyz="0 0 0.02"/>
    <axis xyz="0 0 1"/>
  </joint>
  <joint name="tilt" type="continuous">
    <parent link="pan_link"/>
    <child link="camera_link"/>
    <origin xyz="0 0 0.06"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <joint name="optical" type="fixed">
    <parent link="camera_link"/>
    <child link="camera_optical"/>
    <origin rpy="-1.5707963 0 -1.5707963"/>
  </joint>
</robot>
