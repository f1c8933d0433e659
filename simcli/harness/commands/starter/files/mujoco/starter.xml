<mujoco model="starter">
  <option timestep="0.002" integrator="implicitfast"/>
  <visual>
    <headlight ambient="0.4 0.4 0.4" diffuse="0.3 0.3 0.3" specular="0 0 0"/>
    <quality shadowsize="1024" offsamples="4"/>
    <map shadowclip="0.8"/>
  </visual>
  <statistic extent="1.2" center="0.2 0 0.2"/>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.5 0.72 0.93" rgb2="1 1 1" width="32" height="32"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1="0.66 0.8 0.92" rgb2="0.78 0.88 0.97" width="256" height="256"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="4 4"/>
  </asset>

  <worldbody>
    <light directional="true" pos="-0.1 -0.8 2" dir="0.1 0.3 -1" diffuse="0.55 0.53 0.48" specular="0.1 0.1 0.1"/>
    <geom name="floor" type="plane" size="4 4 0.05" material="tiles"/>
    <geom name="base" type="cylinder" size="0.1 0.03" pos="0 0 0.03" rgba="0.22 0.25 0.3 1"/>

    <body name="column" pos="0 0 0.07">
      <joint name="turn" axis="0 0 1" damping="0.5"/>
      <geom type="capsule" fromto="0 0 0.05 0 0 0.3" size="0.045" rgba="0.95 0.94 0.9 1"/>
      <body name="arm" pos="0 0 0.3">
        <joint name="lift" axis="0 -1 0" damping="0.5"/>
        <geom type="capsule" fromto="0 0 0 0.42 0 -0.12" size="0.03" rgba="0.95 0.39 0.17 1"/>
        <geom name="hand" type="sphere" pos="0.45 0 -0.13" size="0.055" rgba="0.22 0.25 0.3 1"/>
        <site name="tip" pos="0.45 0 -0.13"/>
      </body>
    </body>

    <geom name="stand" type="cylinder" size="0.04 0.09" pos="0.34 -0.34 0.09" rgba="0.95 0.94 0.9 1"/>
    <body name="ball" pos="0.34 -0.34 0.235">
      <freejoint/>
      <geom type="sphere" size="0.055" condim="6" friction="1 0.005 0.005" rgba="1 0.82 0.25 1"/>
    </body>
  </worldbody>

  <actuator>
    <position name="turn" joint="turn" kp="6" kv="2"/>
    <position name="lift" joint="lift" kp="120" kv="15"/>
  </actuator>
  <sensor>
    <framepos name="tip" objtype="site" objname="tip"/>
  </sensor>
</mujoco>
